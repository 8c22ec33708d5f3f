<filter name='k8slab.lab.main' chain='root'>
  <uuid>34cfb63a-9b3c-4ec5-bfe8-457814cd17bc</uuid>
  <rule action='drop' direction='out' priority='400'>
    <all dstipaddr='198.19.0.0' dstipmask='16' state='NEW'/>
  </rule>
  <rule action='accept' direction='out' priority='500'>
    <all/>
  </rule>
  <rule action='accept' direction='out' priority='500'>
    <all-ipv6/>
  </rule>
  <rule action='accept' direction='in' priority='500'>
    <udp dstportstart='68' dstportend='68'/>
  </rule>
  <rule action='accept' direction='in' priority='500'>
    <udp-ipv6 dstportstart='68' dstportend='68'/>
  </rule>
  <rule action='accept' direction='in' priority='500'>
    <all srcipaddr='10.244.0.0' srcipmask='16'/>
  </rule>
  <rule action='accept' direction='in' priority='500'>
    <all srcipaddr='10.17.3.2' srcipmask='32'/>
  </rule>
  <rule action='accept' direction='in' priority='500'>
    <all srcipaddr='10.17.3.10' srcipmask='32'/>
  </rule>
  <rule action='accept' direction='in' priority='500'>
    <all srcipaddr='10.17.3.20' srcipmask='32'/>
  </rule>
  <rule action='accept' direction='in' priority='500'>
    <tcp srcipaddr='10.17.3.1' srcipmask='32' dstportstart='22' dstportend='22'/>
  </rule>
  <rule action='accept' direction='in' priority='500'>
    <tcp srcipaddr='10.17.3.1' srcipmask='32' dstportstart='6443' dstportend='6443'/>
  </rule>
  <rule action='accept' direction='in' priority='500'>
    <tcp srcipaddr='10.0.0.0' srcipmask='8' dstportstart='30000' dstportend='32767'/>
  </rule>
  <rule action='drop' direction='inout' priority='1000'>
    <all/>
  </rule>
  <rule action='drop' direction='inout' priority='1000'>
    <all-ipv6/>
  </rule>
</filter>
