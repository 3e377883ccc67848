apiVersion: v2
name: gives-up
version: 1.0.0
description: An importer gives up when its database is some seconds late.
