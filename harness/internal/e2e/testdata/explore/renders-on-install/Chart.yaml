apiVersion: v2
name: renders-on-install
version: 1.0.0
description: An object is rendered only on install and then kept, so that no upgrade overwrites it.
