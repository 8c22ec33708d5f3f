<network>
  <name>lab-main</name>
  <uuid>679e3079-ad78-4d64-8bfa-94ca6271302e</uuid>
  <metadata>
    <k8slab:owner xmlns:k8slab="urn:k8slab" version="1" cluster="lab" id="f3bb4c8685203443" pool="default">
      <fact name="bridge" value="k8slab8e5166f1"/>
      <fact name="cidr" value="10.17.3.0/24"/>
      <fact name="dhcp" value=""/>
      <fact name="dns" value=""/>
      <fact name="domain" value="lab.test"/>
      <fact name="expires" value="2126-12-09T07:41:55Z"/>
      <fact name="gateway" value="10.17.3.1"/>
      <fact name="mode" value="route"/>
      <fact name="mtu" value="1450"/>
      <fact name="network" value="lab-main"/>
      <volume name="lab-cp-0.console.log"/>
      <volume name="lab-cp-0.qcow2"/>
      <volume name="lab-cp-0.seed.iso"/>
      <volume name="lab-worker-0.console.log"/>
      <volume name="lab-worker-0.data0.qcow2"/>
      <volume name="lab-worker-0.data1.qcow2"/>
      <volume name="lab-worker-0.qcow2"/>
      <volume name="lab-worker-0.seed.iso"/>
      <volume name="lab.payload.iso"/>
      <filter name="k8slab.lab.main"/>
    </k8slab:owner>
  </metadata>
  <forward mode='route'/>
  <bridge name='k8slab8e5166f1' stp='off' delay='0'/>
  <mtu size='1450'/>
  <mac address='52:54:00:fb:6f:68'/>
  <domain name='lab.test' localOnly='yes'/>
  <dns>
    <host ip='10.17.3.10'>
      <hostname>lab-cp-0</hostname>
      <hostname>lab-cp-0.lab.test</hostname>
    </host>
    <host ip='10.17.3.20'>
      <hostname>lab-worker-0</hostname>
      <hostname>lab-worker-0.lab.test</hostname>
    </host>
  </dns>
  <ip address='10.17.3.1' prefix='24'>
    <dhcp>
      <host mac='52:54:00:7a:f5:a5' name='lab-cp-0' ip='10.17.3.10'/>
      <host mac='52:54:00:b7:fc:03' name='lab-worker-0' ip='10.17.3.20'/>
    </dhcp>
  </ip>
</network>
