# Read from $PROTNN_DATA/tmbed or the user's cache, and downloaded once if absent. +data.url=... names a mirror.
name: tmbed
