import torch

from recallscope.config.twohop import TwoHop
from recallscope.job import start
from recallscope.twohop.calibration.readings import build_testbed, read_testbed
from recallscope.twohop.calibration.tables import TESTBEDS

with start() as job:
    torch.set_num_threads(1)  # so that training rounds alike on any number of cores
    testbed = build_testbed(job.wildcards.testbed)
    job.save(TESTBEDS, read_testbed(testbed, job.setting("twohop", TwoHop), job.setting("seed", int)))
