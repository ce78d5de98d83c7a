name: factor
features: 10
