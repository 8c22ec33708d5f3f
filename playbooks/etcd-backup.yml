# Variables: destination, the file to write on this machine; CLUSTER-etcd.db in the working folder by default.
- name: Save a snapshot of etcd on this machine
  hosts: control_plane[0]
  become: true
  gather_facts: false
  vars:
    pki: /etc/kubernetes/pki/etcd
    snapshot: /var/lib/etcd/k8slab-snapshot.db
    target: "{{ [k8slab_working_folder, destination | default(k8slab_cluster ~ '-etcd.db')] | path_join }}"
  tasks:
    - name: Take the snapshot
      ansible.builtin.command: >-
        /usr/local/bin/kubectl --kubeconfig /etc/kubernetes/admin.conf --namespace kube-system
        exec etcd-{{ inventory_hostname }} --
        etcdctl --dial-timeout 1m --cacert {{ pki }}/ca.crt --cert {{ pki }}/peer.crt --key {{ pki }}/peer.key
        snapshot save {{ snapshot }}

    - name: Fetch it
      ansible.builtin.fetch:
        src: "{{ snapshot }}"
        dest: "{{ target }}"
        flat: true

    - name: Keep it private, since it holds every Secret
      delegate_to: localhost
      become: false
      ansible.builtin.file:
        path: "{{ target }}"
        mode: "0600"

    - name: Remove it from the node
      ansible.builtin.file:
        path: "{{ snapshot }}"
        state: absent
