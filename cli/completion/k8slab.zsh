#compdef k8slab
_k8slab() {
  local -a found
  found=(${(f)"$(k8slab completion zsh -- "${(@)words[2,CURRENT]}" 2> /dev/null)"})
  compadd -a found || _files
}
# Loaded from fpath, this file is the function's first call.
if [[ $funcstack[1] == _k8slab ]]; then _k8slab; else compdef _k8slab k8slab; fi
