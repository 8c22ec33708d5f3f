<network>
  <name>talos-main</name>
  <uuid>52d5efc6-252f-44ee-a1a6-16d0443d27ad</uuid>
  <metadata>
    <k8slab:owner xmlns:k8slab="urn:k8slab" version="1" cluster="talos" id="01334a35ed044209" pool="default">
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
      <volume name="talos.payload.iso"/>
    </k8slab:owner>
  </metadata>
  <forward mode='nat'/>
  <bridge name='k8slab4df1efaa' stp='off' delay='0'/>
  <mac address='52:54:00:26:fd:f7'/>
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
