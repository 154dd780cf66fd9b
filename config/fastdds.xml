<?xml version="1.0" encoding="UTF-8"?>
<!--
  For the process that publishes the camera, where xtree_node cannot ask for its frames over UDP.

  Fast DDS gives a sender 512 kB of shared memory. A larger frame overflows it unless the receiver
  runs at that very moment, and the missing part is sent again some 10 ms later, or never with best
  effort; over minutes the resending can break down. This gives the sender 16 MB, and changes
  nothing else. See docs/troubleshooting.md.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>room_for_frames</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="camera" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>room_for_frames</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
