name: Set up firma
description: Installs a release of firma on a Linux or macOS runner, and adds it to PATH.

inputs:
  version:
    description: The release, such as 0.1.0, or latest.
    default: latest
  as-terraform:
    description: With true, the command terraform runs firma too.
    default: "false"
  url:
    description: Where the archives are, in place of this repository's releases. It overrides version.
    default: ""

runs:
  using: composite
  steps:
    - name: Install firma
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        AS_TERRAFORM: ${{ inputs.as-terraform }}
        URL: ${{ inputs.url }}
        RELEASES: ${{ github.server_url }}/${{ github.action_repository || github.repository }}/releases
      run: |
        case $VERSION in
          latest) release=latest/download ;;
          *) release=download/v${VERSION#v} ;;
        esac
        folder=$(mktemp -d "$RUNNER_TEMP/firma.XXXXXX")
        set -- "${URL:-$RELEASES/$release}" "$folder"
        case $AS_TERRAFORM in
          true) set -- "$@" terraform ;;
          false) ;;
          *) echo "as-terraform must be true or false." >&2; exit 1 ;;
        esac
        "$GITHUB_ACTION_PATH/scripts/install" "$@"
        echo "$folder" >>"$GITHUB_PATH"
