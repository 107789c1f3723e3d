name: wiretrial
description: Runs scenarios, experiments and scripts, and posts their report as the job's summary
branding:
  icon: activity
  color: blue

inputs:
  files:
    description: The files to run, one a line. A line may be a pattern, such as `trials/*.yaml`
    default: ""
  arguments:
    description: More options of `wiretrial run`, but not `--report`. Quotes keep spaces, and nothing is expanded
    default: ""
  working-directory:
    description: The folder to run in
    default: .
  package:
    description: What pip is to install in place of this action's own version, such as a wheel
    default: ""
  install-only:
    description: With `true`, nothing is run, and later steps call the command themselves
    default: "false"

outputs:
  exit-code:
    description: That of `wiretrial run`, which is also the step's
    value: ${{ steps.run.outputs.exit-code }}
  report:
    description: The path of the report, in Markdown
    value: ${{ steps.run.outputs.report }}

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        GH_TOKEN: ${{ github.token }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/install"
    - id: run
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FILES: ${{ inputs.files }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/run"
