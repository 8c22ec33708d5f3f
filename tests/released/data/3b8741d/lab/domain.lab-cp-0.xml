<domain type='qemu'>
  <name>lab-cp-0</name>
  <uuid>52dbf3b4-2108-4e50-a4d5-03e6a40a01ae</uuid>
  <genid>0262b3e7-aaf4-4f21-8a8e-914caea46599</genid>
  <metadata>
    <k8slab:owner xmlns:k8slab="urn:k8slab" version="1" cluster="lab" id="f3bb4c8685203443" pool="default">
      <k8slab:fact name="address" value="10.17.3.10"/>
      <k8slab:fact name="agent" value="true"/>
      <k8slab:fact name="api" value="10.17.3.2"/>
      <k8slab:fact name="cloudInit" value="#4178f9d4511a"/>
      <k8slab:fact name="cpus" value="1"/>
      <k8slab:fact name="disk" value="20480MiB"/>
      <k8slab:fact name="distro" value="kubeadm"/>
      <k8slab:fact name="domain" value="lab-cp-0"/>
      <k8slab:fact name="etcd" value="3.6.11-0"/>
      <k8slab:fact name="expires" value="2126-12-09T07:41:55Z"/>
      <k8slab:fact name="filters" value="k8slab.lab.main"/>
      <k8slab:fact name="image" value="ubuntu-24.04"/>
      <k8slab:fact name="interfaces" value="main 10.17.3.10 52:54:00:7a:f5:a5"/>
      <k8slab:fact name="kubernetes.cni" value="bridge"/>
      <k8slab:fact name="kubernetes.featureGates" value="MutatingAdmissionPolicy=true"/>
      <k8slab:fact name="kubernetes.patches" value="#dd8fd8437fe4"/>
      <k8slab:fact name="kubernetes.podSubnet" value="10.244.0.0/16"/>
      <k8slab:fact name="kubernetes.runtimeConfig" value="admissionregistration.k8s.io/v1beta1=true"/>
      <k8slab:fact name="kubernetes.serviceSubnet" value="10.96.0.0/12"/>
      <k8slab:fact name="kubernetes.version" value="1.34.3"/>
      <k8slab:fact name="kubernetes.vip" value="10.17.3.2"/>
      <k8slab:fact name="kubernetes.vipHolder" value="kube-vip"/>
      <k8slab:fact name="libvirt.accel" value="tcg"/>
      <k8slab:fact name="libvirt.pool" value="default"/>
      <k8slab:fact name="memory" value="1024MiB"/>
      <k8slab:fact name="node" value="lab-cp-0"/>
      <k8slab:fact name="role" value="control-plane"/>
      <k8slab:fact name="ssh.authorizedKeys" value="#d2e8b060c522"/>
      <k8slab:fact name="ssh.user" value="root"/>
      <k8slab:fact name="tuning" value="light"/>
      <k8slab:fact name="vm.boot" value="hd"/>
      <k8slab:fact name="vm.firmware" value="bios"/>
      <k8slab:volume name="lab-cp-0.console.log"/>
      <k8slab:volume name="lab-cp-0.qcow2"/>
      <k8slab:volume name="lab-cp-0.seed.iso"/>
      <k8slab:volume name="lab.payload.iso"/>
      <k8slab:filter name="k8slab.lab.main"/>
      <k8slab:reservation network="lab-main" mac="52:54:00:7a:f5:a5" address="10.17.3.10" names="lab-cp-0 lab-cp-0.lab.test"/>
    </k8slab:owner>
  </metadata>
  <memory unit='KiB'>1048576</memory>
  <currentMemory unit='KiB'>1048576</currentMemory>
  <vcpu placement='static'>1</vcpu>
  <os>
    <type arch='x86_64' machine='q35'>hvm</type>
    <boot dev='hd'/>
  </os>
  <features>
    <acpi/>
  </features>
  <cpu mode='custom' match='exact' check='none'>
    <model fallback='allow'>Westmere</model>
  </cpu>
  <clock offset='utc'/>
  <on_poweroff>destroy</on_poweroff>
  <on_reboot>restart</on_reboot>
  <on_crash>restart</on_crash>
  <devices>
    <disk type='file' device='disk'>
      <driver name='qemu' type='qcow2' discard='unmap'/>
      <source file='/var/lib/libvirt/images/lab-cp-0.qcow2'/>
      <target dev='vda' bus='virtio'/>
      <serial>root</serial>
      <address type='pci' domain='0x0000' bus='0x03' slot='0x00' function='0x0'/>
    </disk>
    <disk type='file' device='disk'>
      <driver name='qemu' type='raw'/>
      <source file='/var/lib/libvirt/images/lab-cp-0.seed.iso'/>
      <target dev='vdb' bus='virtio'/>
      <readonly/>
      <serial>seed</serial>
      <address type='pci' domain='0x0000' bus='0x04' slot='0x00' function='0x0'/>
    </disk>
    <disk type='file' device='disk'>
      <driver name='qemu' type='raw'/>
      <source file='/var/lib/libvirt/images/lab.payload.iso'/>
      <target dev='vdc' bus='virtio'/>
      <readonly/>
      <serial>payload</serial>
      <address type='pci' domain='0x0000' bus='0x05' slot='0x00' function='0x0'/>
    </disk>
    <controller type='usb' index='0' model='none'/>
    <controller type='sata' index='0'>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x1f' function='0x2'/>
    </controller>
    <controller type='pci' index='0' model='pcie-root'/>
    <controller type='pci' index='1' model='pcie-root-port'>
      <model name='pcie-root-port'/>
      <target chassis='1' port='0x10'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x02' function='0x0' multifunction='on'/>
    </controller>
    <controller type='pci' index='2' model='pcie-root-port'>
      <model name='pcie-root-port'/>
      <target chassis='2' port='0x11'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x02' function='0x1'/>
    </controller>
    <controller type='pci' index='3' model='pcie-root-port'>
      <model name='pcie-root-port'/>
      <target chassis='3' port='0x12'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x02' function='0x2'/>
    </controller>
    <controller type='pci' index='4' model='pcie-root-port'>
      <model name='pcie-root-port'/>
      <target chassis='4' port='0x13'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x02' function='0x3'/>
    </controller>
    <controller type='pci' index='5' model='pcie-root-port'>
      <model name='pcie-root-port'/>
      <target chassis='5' port='0x14'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x02' function='0x4'/>
    </controller>
    <controller type='pci' index='6' model='pcie-root-port'>
      <model name='pcie-root-port'/>
      <target chassis='6' port='0x15'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x02' function='0x5'/>
    </controller>
    <controller type='pci' index='7' model='pcie-root-port'>
      <model name='pcie-root-port'/>
      <target chassis='7' port='0x16'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x02' function='0x6'/>
    </controller>
    <controller type='virtio-serial' index='0'>
      <address type='pci' domain='0x0000' bus='0x02' slot='0x00' function='0x0'/>
    </controller>
    <interface type='network'>
      <mac address='52:54:00:7a:f5:a5'/>
      <source network='lab-main'/>
      <model type='virtio'/>
      <filterref filter='k8slab.lab.main'/>
      <mtu size='1450'/>
      <rom enabled='no'/>
      <address type='pci' domain='0x0000' bus='0x01' slot='0x00' function='0x0'/>
    </interface>
    <serial type='pty'>
      <log file='/var/lib/libvirt/images/lab-cp-0.console.log' append='on'/>
      <target type='isa-serial' port='0'>
        <model name='isa-serial'/>
      </target>
    </serial>
    <console type='pty'>
      <log file='/var/lib/libvirt/images/lab-cp-0.console.log' append='on'/>
      <target type='serial' port='0'/>
    </console>
    <channel type='unix'>
      <target type='virtio' name='org.k8slab.agent'/>
      <address type='virtio-serial' controller='0' bus='0' port='1'/>
    </channel>
    <input type='mouse' bus='ps2'/>
    <input type='keyboard' bus='ps2'/>
    <audio id='1' type='none'/>
    <video>
      <model type='vga' vram='16384' heads='1' primary='yes'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x01' function='0x0'/>
    </video>
    <memballoon model='none'/>
    <rng model='virtio'>
      <backend model='random'>/dev/urandom</backend>
      <address type='pci' domain='0x0000' bus='0x06' slot='0x00' function='0x0'/>
    </rng>
    <panic model='isa'/>
  </devices>
</domain>
