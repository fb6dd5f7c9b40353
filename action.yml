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
  verify:
    description: >-
      Whether the archive's signature is checked, with gh. With auto, it is if the archive is one of this
      repository's releases and the runner has gh.
    default: auto
  token:
    description: The token with which gh fetches the signature.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install firma
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        AS_TERRAFORM: ${{ inputs.as-terraform }}
        URL: ${{ inputs.url }}
        VERIFY: ${{ inputs.verify }}
        GH_TOKEN: ${{ inputs.token }}
        REPOSITORY: ${{ github.action_repository || github.repository }}
        RELEASES: ${{ github.server_url }}/${{ github.action_repository || github.repository }}/releases
      run: |
        case $VERSION in
          latest) release=latest/download signer=$REPOSITORY ;;
          *) release=download/v${VERSION#v} signer=$REPOSITORY@v${VERSION#v} ;;
        esac
        case $VERIFY in
          true) ;;
          false) signer= ;;
          auto)
            if [[ -n $URL ]]; then
              signer=
            elif ! gh attestation verify --help 2>/dev/null | grep -e --source-ref >/dev/null; then
              echo "::warning::firma's signature is not checked, because this runner has no recent gh."
              signer=
            fi
            ;;
          *) echo "verify must be auto, true or false." >&2; exit 1 ;;
        esac
        folder=$(mktemp -d "$RUNNER_TEMP/firma.XXXXXX")
        set -- "${URL:-$RELEASES/$release}" "$folder"
        case $AS_TERRAFORM in
          true) set -- "$@" terraform ;;
          false) ;;
          *) echo "as-terraform must be true or false." >&2; exit 1 ;;
        esac
        FIRMA_SIGNED_BY=$signer "$GITHUB_ACTION_PATH/scripts/install" "$@"
        echo "$folder" >>"$GITHUB_PATH"
