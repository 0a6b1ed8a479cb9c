from recallscope.job import start
from recallscope.report.claims.gather import gather_evidence
from recallscope.report.claims.verdicts import claim_tests, claims
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS

with start() as job:
    evidence = gather_evidence(job)
    job.write("claims", CLAIMS, claims(evidence))
    job.write("tests", CLAIM_TESTS, claim_tests(evidence))
