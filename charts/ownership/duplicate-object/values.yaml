workerAccount: true
