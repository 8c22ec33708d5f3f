<network>
  <name>shared-main</name>
  <uuid>fbd8d4e9-cbed-45fb-8e00-0ae793170f9c</uuid>
  <metadata>
    <k8slab:owner xmlns:k8slab="urn:k8slab" version="1" cluster="shared" id="2f2a631758f10108" pool="default">
      <fact name="bridge" value="k8slabe5a675d1"/>
      <fact name="cidr" value="10.77.198.0/24"/>
      <fact name="dhcp" value=""/>
      <fact name="dns" value=""/>
      <fact name="domain" value="shared.internal"/>
      <fact name="gateway" value="10.77.198.1"/>
      <fact name="mode" value="nat"/>
      <fact name="mtu" value=""/>
      <fact name="network" value="shared-main"/>
      <volume name="shared-cp-0.console.log"/>
      <volume name="shared-cp-0.qcow2"/>
      <volume name="shared-cp-0.seed.iso"/>
      <volume name="shared.payload.iso"/>
    </k8slab:owner>
  </metadata>
  <forward mode='nat'/>
  <bridge name='k8slabe5a675d1' stp='off' delay='0'/>
  <mac address='52:54:00:3f:1c:d4'/>
  <domain name='shared.internal' localOnly='yes'/>
  <dns>
    <host ip='10.77.198.10'>
      <hostname>shared-cp-0</hostname>
      <hostname>shared-cp-0.shared.internal</hostname>
    </host>
  </dns>
  <ip address='10.77.198.1' prefix='24'>
    <dhcp>
      <host mac='52:54:00:f3:c5:72' name='shared-cp-0' ip='10.77.198.10'/>
    </dhcp>
  </ip>
</network>
