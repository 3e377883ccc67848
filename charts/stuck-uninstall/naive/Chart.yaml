apiVersion: v2
name: kettles
description: An operator and a Kettle that it looks after
version: 1.0.0
