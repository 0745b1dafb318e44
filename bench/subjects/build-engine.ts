import buildEngineRig from '../../test/engine/global-setup.ts';

buildEngineRig();
