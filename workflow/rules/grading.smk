# What every rule that grades replies declares.

GRADING_FILES = {
    "corrections": local_files(S.grading.corrections),
    "grading_function": local_files(S.grading.function_file),
}
# Raise the number when the built-in rule changes: saved replies are then graded again.
GRADING = {"grading": S.grading, "grading_rule": 2}
