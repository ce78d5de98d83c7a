name: pca
features: 20
