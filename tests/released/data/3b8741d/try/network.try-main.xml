<network ipv6='yes'>
  <name>try-main</name>
  <uuid>0d1b4dbc-19a3-4860-bdb0-d468f61895fe</uuid>
  <metadata>
    <k8slab:owner xmlns:k8slab="urn:k8slab" version="1" cluster="try" id="468c8fa11f1ae8cd" pool="default">
      <fact name="bridge" value="k8slab4df1efaa"/>
      <fact name="cidr" value="10.77.42.0/24"/>
      <fact name="clone.of" value="talos/clean"/>
      <fact name="clone.origin" value="talos"/>
      <fact name="dhcp" value=""/>
      <fact name="dns" value=""/>
      <fact name="domain" value="talos.internal"/>
      <fact name="gateway" value="10.77.42.1"/>
      <fact name="mode" value="nat"/>
      <fact name="mtu" value=""/>
      <fact name="network" value="try-main"/>
      <volume name="try-cp-0.console.log"/>
      <volume name="try-cp-0.qcow2"/>
      <volume name="try-cp-0.seed.iso"/>
    </k8slab:owner>
  </metadata>
  <bridge name='k8slab223cb123' stp='off' delay='0'/>
  <mac address='52:54:00:de:91:03'/>
</network>
