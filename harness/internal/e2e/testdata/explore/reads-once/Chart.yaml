apiVersion: v2
name: reads-once
version: 1.0.0
description: A Job asks the API server once for an object that Helm sends after it.
