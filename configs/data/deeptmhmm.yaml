# A benchmark only: it has no licence. Read from $PROTNN_DATA/deeptmhmm.
name: deeptmhmm
