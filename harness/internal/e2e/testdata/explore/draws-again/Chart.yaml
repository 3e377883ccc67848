apiVersion: v2
name: draws-again
version: 1.0.0
description: A key is kept on upgrade, and drawn again by a second try at the install.
