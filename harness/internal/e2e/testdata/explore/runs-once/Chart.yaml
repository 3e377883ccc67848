apiVersion: v2
name: runs-once
version: 1.0.0
description: A hook fails when it runs for a second time.
