<network>
  <name>talos-main</name>
  <uuid>54a78e6f-fb2e-4268-95f1-fd8de8695bfe</uuid>
  <metadata>
    <k8slab:owner xmlns:k8slab="urn:k8slab" version="1" cluster="talos" id="31b790aa244181ff" pool="default">
      <fact name="bridge" value="k8slab4df1efaa"/>
      <fact name="cidr" value="10.77.42.0/24"/>
      <fact name="dhcp" value=""/>
      <fact name="dns" value=""/>
      <fact name="domain" value="talos.internal"/>
      <fact name="gateway" value="10.77.42.1"/>
      <fact name="mode" value="nat"/>
      <fact name="mtu" value=""/>
      <fact name="network" value="talos-main"/>
      <volume name="talos-cp-0.console.log"/>
      <volume name="talos-cp-0.qcow2"/>
      <volume name="talos-cp-0.seed.iso"/>
    </k8slab:owner>
  </metadata>
  <forward mode='nat'/>
  <bridge name='k8slab4df1efaa' stp='off' delay='0'/>
  <mac address='52:54:00:5b:e3:12'/>
  <domain name='talos.internal' localOnly='yes'/>
  <dns>
    <host ip='10.77.42.10'>
      <hostname>talos-cp-0</hostname>
      <hostname>talos-cp-0.talos.internal</hostname>
    </host>
  </dns>
  <ip address='10.77.42.1' prefix='24'>
    <dhcp>
      <host mac='52:54:00:8b:fc:f2' name='talos-cp-0' ip='10.77.42.10'/>
    </dhcp>
  </ip>
</network>
