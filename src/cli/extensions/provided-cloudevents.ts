export * from '../../cloudevents/index.js';
