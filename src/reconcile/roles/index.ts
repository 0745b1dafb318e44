import { defineKind } from '../kind.ts';
import { apply } from './apply.ts';
import { plan } from './plan.ts';
import { read } from './read.ts';

export const customRoles = defineKind({ read, plan, apply });
