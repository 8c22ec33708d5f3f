<filter name='k8slab.lab.main' chain='root'>
  <uuid>53fec1f3-5ae7-42af-af51-fd65fb2526cd</uuid>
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
