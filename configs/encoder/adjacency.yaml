adjacency: {}
