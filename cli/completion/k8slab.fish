function __k8slab_words
    set --local before (commandline --tokenize --current-process --cut-at-cursor)
    set --local current (commandline --current-token)
    k8slab completion fish -- $before[2..] "$current" 2>/dev/null
end
complete --command k8slab --arguments '(__k8slab_words)'
