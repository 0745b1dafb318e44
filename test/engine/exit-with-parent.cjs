// Keeps a test run that was killed from leaving servers behind.
process.on('disconnect', () => process.exit());
