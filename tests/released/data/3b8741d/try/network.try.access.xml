<network>
  <name>try.access</name>
  <uuid>44c289b0-de51-4327-9c38-a3dcf1b80295</uuid>
  <metadata>
    <k8slab:owner xmlns:k8slab="urn:k8slab" version="1" cluster="try" id="468c8fa11f1ae8cd" pool="default">
      <fact name="clone.of" value="talos/clean"/>
      <fact name="clone.origin" value="talos"/>
      <fact name="network" value="try.access"/>
      <volume name="try-cp-0.console.log"/>
      <volume name="try-cp-0.qcow2"/>
      <volume name="try-cp-0.seed.iso"/>
    </k8slab:owner>
  </metadata>
  <forward mode='nat'/>
  <bridge name='k8slabb172d1b6' stp='off' delay='0'/>
  <mac address='52:54:00:53:9c:7c'/>
  <domain name='talos.internal' localOnly='yes'/>
  <dns>
    <host ip='198.19.184.10'>
      <hostname>access-198-19-184-10</hostname>
    </host>
    <host ip='10.77.42.10'>
      <hostname>talos-cp-0</hostname>
      <hostname>talos-cp-0.talos.internal</hostname>
    </host>
  </dns>
  <ip address='198.19.184.1' prefix='24'>
    <dhcp>
      <host mac='56:54:00:8b:fc:f2' name='access-198-19-184-10' ip='198.19.184.10'/>
    </dhcp>
  </ip>
</network>
