import { defineKind } from '../kind.ts';
import { apply } from './apply.ts';
import { needs } from './needs.ts';
import { plan } from './plan.ts';
import { read } from './read.ts';

export const connections = defineKind({ read, plan, apply, needs });
