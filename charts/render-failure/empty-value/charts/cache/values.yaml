size: 1
unlimited: false
