/** The SDK is CommonJS, which a split bundle's `import()` would give no named exports. Load this instead. */
export { ServiceBusClient } from '@azure/service-bus';
