# shellcheck shell=bash
_k8slab() {
  mapfile -t COMPREPLY < <(k8slab completion bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2> /dev/null)
}
complete -o default -F _k8slab k8slab
