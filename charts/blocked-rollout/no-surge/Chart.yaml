apiVersion: v2
name: ledger
description: An application that keeps its data on a claim
version: 1.0.0
