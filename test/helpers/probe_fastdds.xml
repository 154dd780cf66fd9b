<?xml version="1.0" encoding="UTF-8"?>
<!-- On loopback, a new process is found only when the probe next announces itself. That is every
     three seconds by default, which each test would have to wait. The transports stay stock. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="probe" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>100000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
