export * from '../../controllers/index.js';
