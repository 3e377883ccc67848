# A user's own object of the chart's kind, which belongs to no release.
apiVersion: ownership.shoal.example.com/v1
kind: Shelf
metadata:
  name: mine
