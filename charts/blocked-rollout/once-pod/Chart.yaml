apiVersion: v2
name: ledger
description: An application on a claim that only one pod may use
version: 1.0.0
