# Variables: server, the machine (the first by default); export, the folder to share (/srv/nfs by default).
- name: Share a folder of a machine with the cluster's network over NFS
  hosts: "{{ server | default('machines[0]') }}"
  become: true
  gather_facts: false
  vars:
    folder: "{{ export | default('/srv/nfs') }}"
  tasks:
    - name: Install the server
      ansible.builtin.apt:
        name: nfs-kernel-server
        install_recommends: false
        update_cache: true
        lock_timeout: 300

    - name: Make the folder
      ansible.builtin.file:
        path: "{{ folder }}"
        state: directory
        mode: "0777"

    - name: Export it
      ansible.builtin.lineinfile:
        path: /etc/exports
        search_string: '"{{ folder }}" '
        line: '"{{ folder }}" {{ k8slab_subnet }}(rw,sync,no_subtree_check,no_root_squash)'
      notify: Reload the exports

  handlers:
    - name: Reload the exports
      ansible.builtin.command: exportfs -ra
