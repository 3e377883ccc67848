cache:
  size: ""
  unlimited: true
