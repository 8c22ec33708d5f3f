- name: Leave a note on every node
  hosts: kubernetes
  become: true
  gather_facts: false
  tasks:
    - name: Write it
      ansible.builtin.copy:
        content: "{{ note }}\n"
        dest: /etc/note
        mode: "0644"
