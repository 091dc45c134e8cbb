export { plain } from '../formats/plain.js';
