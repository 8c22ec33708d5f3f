<domain type='qemu'>
  <name>try-cp-0</name>
  <uuid>704cd77f-9cf3-a583-bb24-a64d576b01bf</uuid>
  <genid>2b058a3d-8524-4483-ab39-56edb52fe4a2</genid>
  <metadata>
    <k8slab:owner xmlns:k8slab="urn:k8slab" version="1" cluster="try" id="468c8fa11f1ae8cd" pool="default">
      <fact name="address" value="198.19.184.10"/>
      <fact name="api" value="198.19.184.10"/>
      <fact name="clone.api" value="10.77.42.10"/>
      <fact name="clone.of" value="talos/clean"/>
      <fact name="clone.origin" value="talos"/>
      <fact name="cpus" value="1"/>
      <fact name="disk" value="20480MiB"/>
      <fact name="distro" value="talos"/>
      <fact name="domain" value="try-cp-0"/>
      <fact name="image" value="talos-v1.13.9"/>
      <fact name="interfaces" value="main 10.77.42.10 52:54:00:8b:fc:f2"/>
      <fact name="kubernetes.cni" value="flannel"/>
      <fact name="kubernetes.podSubnet" value="10.244.0.0/16"/>
      <fact name="kubernetes.serviceSubnet" value="10.96.0.0/12"/>
      <fact name="kubernetes.version" value="1.34.3"/>
      <fact name="libvirt.accel" value="tcg"/>
      <fact name="libvirt.pool" value="default"/>
      <fact name="memory" value="1024MiB"/>
      <fact name="node" value="talos-cp-0"/>
      <fact name="role" value="control-plane"/>
      <fact name="scheduling on control planes" value="on"/>
      <fact name="settings for the image cache and clones" value="on"/>
      <fact name="talos.patches" value="#36166f3c6bb9"/>
      <fact name="vm.boot" value="hd"/>
      <fact name="vm.firmware" value="bios"/>
      <volume name="try-cp-0.console.log"/>
      <volume name="try-cp-0.qcow2"/>
      <volume name="try-cp-0.seed.iso"/>
      <reservation network="try.access" mac="56:54:00:8b:fc:f2" address="198.19.184.10" names="access-198-19-184-10"/>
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
      <source file='/var/lib/libvirt/images/try-cp-0.qcow2'/>
      <target dev='vda' bus='virtio'/>
      <serial>root</serial>
      <address type='pci' domain='0x0000' bus='0x02' slot='0x00' function='0x0'/>
    </disk>
    <disk type='file' device='disk'>
      <driver name='qemu' type='raw'/>
      <source file='/var/lib/libvirt/images/try-cp-0.seed.iso'/>
      <target dev='vdb' bus='virtio'/>
      <readonly/>
      <serial>seed</serial>
      <address type='pci' domain='0x0000' bus='0x03' slot='0x00' function='0x0'/>
    </disk>
    <disk type='file' device='disk'>
      <driver name='qemu' type='raw'/>
      <source file='/var/lib/libvirt/images/try-cp-0.seed.iso'/>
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
      <mac address='52:54:00:8b:fc:f2'/>
      <source network='try-main'/>
      <model type='virtio'/>
      <rom enabled='no'/>
      <address type='pci' domain='0x0000' bus='0x01' slot='0x00' function='0x0'/>
    </interface>
    <interface type='network'>
      <mac address='56:54:00:8b:fc:f2'/>
      <source network='try.access'/>
      <model type='virtio'/>
      <rom enabled='no'/>
      <address type='pci' domain='0x0000' bus='0x06' slot='0x00' function='0x0'/>
    </interface>
    <serial type='pty'>
      <log file='/var/lib/libvirt/images/try-cp-0.console.log' append='on'/>
      <target type='isa-serial' port='0'>
        <model name='isa-serial'/>
      </target>
    </serial>
    <console type='pty'>
      <log file='/var/lib/libvirt/images/try-cp-0.console.log' append='on'/>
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
    <panic model='isa'/>
  </devices>
</domain>
