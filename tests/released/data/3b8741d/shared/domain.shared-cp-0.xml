<domain type='qemu'>
  <name>shared-cp-0</name>
  <uuid>5d2c1454-4b47-4a5e-abdc-e01193b7d2e0</uuid>
  <genid>04b58064-88c2-4ce9-8c5e-dab209c6a552</genid>
  <metadata>
    <k8slab:owner xmlns:k8slab="urn:k8slab" version="1" cluster="shared" id="2f2a631758f10108" pool="default">
      <fact name="address" value="10.77.198.10"/>
      <fact name="agent" value="true"/>
      <fact name="api" value="10.77.198.10"/>
      <fact name="cpus" value="1"/>
      <fact name="disk" value="20480MiB"/>
      <fact name="distro" value="kubeadm"/>
      <fact name="domain" value="shared-cp-0"/>
      <fact name="etcd" value="3.6.11-0"/>
      <fact name="image" value="ubuntu-24.04"/>
      <fact name="interfaces" value="main 10.77.198.10 52:54:00:f3:c5:72"/>
      <fact name="kubernetes.cni" value="bridge"/>
      <fact name="kubernetes.podSubnet" value="10.244.0.0/16"/>
      <fact name="kubernetes.serviceSubnet" value="10.96.0.0/12"/>
      <fact name="kubernetes.version" value="1.34.3"/>
      <fact name="libvirt.accel" value="tcg"/>
      <fact name="libvirt.pool" value="default"/>
      <fact name="memory" value="1024MiB"/>
      <fact name="mounts.folders" value="@HOME@ at /src, read-only; @HOME@ at /results"/>
      <fact name="node" value="shared-cp-0"/>
      <fact name="role" value="control-plane"/>
      <fact name="ssh.user" value="k8slab"/>
      <fact name="vm.boot" value="hd"/>
      <fact name="vm.firmware" value="bios"/>
      <volume name="shared-cp-0.console.log"/>
      <volume name="shared-cp-0.qcow2"/>
      <volume name="shared-cp-0.seed.iso"/>
      <volume name="shared.payload.iso"/>
      <reservation network="shared-main" mac="52:54:00:f3:c5:72" address="10.77.198.10" names="shared-cp-0 shared-cp-0.shared.internal"/>
    </k8slab:owner>
  </metadata>
  <memory unit='KiB'>1048576</memory>
  <currentMemory unit='KiB'>1048576</currentMemory>
  <memoryBacking>
    <source type='memfd'/>
    <access mode='shared'/>
  </memoryBacking>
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
      <source file='/var/lib/libvirt/images/shared-cp-0.qcow2'/>
      <target dev='vda' bus='virtio'/>
      <serial>root</serial>
      <address type='pci' domain='0x0000' bus='0x05' slot='0x00' function='0x0'/>
    </disk>
    <disk type='file' device='disk'>
      <driver name='qemu' type='raw'/>
      <source file='/var/lib/libvirt/images/shared-cp-0.seed.iso'/>
      <target dev='vdb' bus='virtio'/>
      <readonly/>
      <serial>seed</serial>
      <address type='pci' domain='0x0000' bus='0x06' slot='0x00' function='0x0'/>
    </disk>
    <disk type='file' device='disk'>
      <driver name='qemu' type='raw'/>
      <source file='/var/lib/libvirt/images/shared.payload.iso'/>
      <target dev='vdc' bus='virtio'/>
      <readonly/>
      <serial>payload</serial>
      <address type='pci' domain='0x0000' bus='0x07' slot='0x00' function='0x0'/>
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
    <controller type='pci' index='8' model='pcie-root-port'>
      <model name='pcie-root-port'/>
      <target chassis='8' port='0x17'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x02' function='0x7'/>
    </controller>
    <controller type='pci' index='9' model='pcie-root-port'>
      <model name='pcie-root-port'/>
      <target chassis='9' port='0x18'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x03' function='0x0'/>
    </controller>
    <controller type='virtio-serial' index='0'>
      <address type='pci' domain='0x0000' bus='0x04' slot='0x00' function='0x0'/>
    </controller>
    <filesystem type='mount' accessmode='passthrough'>
      <driver type='virtiofs'/>
      <source dir='@HOME@'/>
      <target dir='mount0'/>
      <address type='pci' domain='0x0000' bus='0x01' slot='0x00' function='0x0'/>
    </filesystem>
    <filesystem type='mount' accessmode='passthrough'>
      <driver type='virtiofs'/>
      <source dir='@HOME@'/>
      <target dir='mount1'/>
      <address type='pci' domain='0x0000' bus='0x02' slot='0x00' function='0x0'/>
    </filesystem>
    <interface type='network'>
      <mac address='52:54:00:f3:c5:72'/>
      <source network='shared-main'/>
      <model type='virtio'/>
      <rom enabled='no'/>
      <address type='pci' domain='0x0000' bus='0x03' slot='0x00' function='0x0'/>
    </interface>
    <serial type='pty'>
      <log file='/var/lib/libvirt/images/shared-cp-0.console.log' append='on'/>
      <target type='isa-serial' port='0'>
        <model name='isa-serial'/>
      </target>
    </serial>
    <console type='pty'>
      <log file='/var/lib/libvirt/images/shared-cp-0.console.log' append='on'/>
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
      <address type='pci' domain='0x0000' bus='0x08' slot='0x00' function='0x0'/>
    </rng>
    <panic model='isa'/>
  </devices>
</domain>
