- name: Reboot the Kubernetes nodes one at a time, draining each first
  hosts: control_plane:workers
  serial: 1
  become: true
  gather_facts: false
  vars:
    kubectl: /usr/local/bin/kubectl --kubeconfig /etc/kubernetes/admin.conf
    driver: "{{ groups.control_plane | first }}"
  tasks:
    - name: Drain the node
      delegate_to: "{{ driver }}"
      ansible.builtin.command: >-
        {{ kubectl }} drain {{ inventory_hostname }} --ignore-daemonsets --delete-emptydir-data --force --timeout 15m

    - name: Reboot it
      ansible.builtin.reboot:
        reboot_timeout: 1200

    - name: Read the new boot's id
      ansible.builtin.command: cat /proc/sys/kernel/random/boot_id
      register: boot
      changed_when: false

    - name: Wait until it reports Ready from the new boot
      delegate_to: "{{ driver }}"
      ansible.builtin.command: >-
        {{ kubectl }} get node {{ inventory_hostname }}
        --output 'jsonpath={.status.nodeInfo.bootID} {.status.conditions[?(@.type=="Ready")].status}'
      register: node
      until: node.stdout | default('') == boot.stdout ~ ' True'
      retries: 200
      delay: 5
      changed_when: false

    - name: Uncordon it
      delegate_to: "{{ driver }}"
      ansible.builtin.command: "{{ kubectl }} uncordon {{ inventory_hostname }}"
