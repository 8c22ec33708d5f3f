<domain type='qemu'>
  <name>lab-cp-0</name>
  <uuid>e6bbca29-da03-4886-b12e-a0d09ebfc0a5</uuid>
  <metadata>
    <k8slab:owner xmlns:k8slab="urn:k8slab" version="1" cluster="lab" id="a397c9cb4a08fc80" pool="default">
      <fact name="address" value="10.17.3.10"/>
      <fact name="api" value="10.17.3.2"/>
      <fact name="cloudInit" value="#4178f9d4511a"/>
      <fact name="cpus" value="1"/>
      <fact name="disk" value="20480MiB"/>
      <fact name="distro" value="kubeadm"/>
      <fact name="domain" value="lab-cp-0"/>
      <fact name="expires" value="2126-12-03T09:57:22Z"/>
      <fact name="filters" value="k8slab.lab.main"/>
      <fact name="image" value="ubuntu-24.04"/>
      <fact name="interfaces" value="main 10.17.3.10 52:54:00:7a:f5:a5"/>
      <fact name="kubernetes.cni" value="bridge"/>
      <fact name="kubernetes.patches" value="#dd8fd8437fe4"/>
      <fact name="kubernetes.podSubnet" value="10.244.0.0/16"/>
      <fact name="kubernetes.serviceSubnet" value="10.96.0.0/12"/>
      <fact name="kubernetes.version" value="1.34.3"/>
      <fact name="kubernetes.vip" value="10.17.3.2"/>
      <fact name="kubernetes.vipHolder" value="keepalived"/>
      <fact name="libvirt.accel" value="tcg"/>
      <fact name="libvirt.pool" value="default"/>
      <fact name="memory" value="1024MiB"/>
      <fact name="node" value="lab-cp-0"/>
      <fact name="role" value="control-plane"/>
      <fact name="ssh.authorizedKeys" value="#d2e8b060c522"/>
      <fact name="ssh.user" value="root"/>
      <fact name="vm.boot" value="hd"/>
      <fact name="vm.firmware" value="bios"/>
      <volume name="lab-cp-0.console.log"/>
      <volume name="lab-cp-0.qcow2"/>
      <volume name="lab-cp-0.seed.iso"/>
      <volume name="lab.payload.iso"/>
      <filter name="k8slab.lab.main"/>
      <reservation network="lab-main" mac="52:54:00:7a:f5:a5" address="10.17.3.10" names="lab-cp-0 lab-cp-0.lab.test"/>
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
  <on_crash>destroy</on_crash>
  <devices>
    <disk type='file' device='disk'>
      <driver name='qemu' type='qcow2' discard='unmap'/>
      <source file='/var/lib/libvirt/images/lab-cp-0.qcow2'/>
      <target dev='vda' bus='virtio'/>
      <serial>root</serial>
      <address type='pci' domain='0x0000' bus='0x02' slot='0x00' function='0x0'/>
    </disk>
    <disk type='file' device='disk'>
      <driver name='qemu' type='raw'/>
      <source file='/var/lib/libvirt/images/lab-cp-0.seed.iso'/>
      <target dev='vdb' bus='virtio'/>
      <readonly/>
      <serial>seed</serial>
      <address type='pci' domain='0x0000' bus='0x03' slot='0x00' function='0x0'/>
    </disk>
    <disk type='file' device='disk'>
      <driver name='qemu' type='raw'/>
      <source file='/var/lib/libvirt/images/lab.payload.iso'/>
      <target dev='vdc' bus='virtio'/>
      <readonly/>
      <serial>payload</serial>
      <address type='pci' domain='0x0000' bus='0x04' slot='0x00' function='0x0'/>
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
      <address type='pci' domain='0x0000' bus='0x05' slot='0x00' function='0x0'/>
    </rng>
  </devices>
</domain>
