export { virtualClock } from '../../src/local/clock.ts';
