apiVersion: v2
name: seeds-on-install
version: 1.0.0
description: A hook runs only after an install, and the second try at one is an upgrade.
